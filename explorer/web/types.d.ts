// What Python sends: see views/serialization.py and views/packing.py.

type Span = [number, number];
type Pixel = [number, number];
type Rect = { left: number; top: number; width: number; height: number };
/** Literal text and highlighted fields by turns. A field that a slider changes has one string for each frame. */
type RichText = (string | string[])[];
type Packed = { codes: Uint8Array | Uint16Array | Float32Array; rows: number; columns: number; type: string };

type Panel = {
  x: Span;
  y: Span;
  x_title: string;
  y_title: string;
  z_title: string;
  x_labels: string[];
  title: string;
  cell: number[];
  phone_cell: number[] | null;
  padding: number[];
  ticks: string;
  drags: string;
  picks: string;
  sketches: string;
  revealing_axes: string;
  integer_axes: string;
  has_equal_scale: boolean;
};

type MarkFields = { x?: Packed; y?: Packed; z?: Packed; between?: Packed; first?: number[]; text?: RichText };
type PackedMark = MarkFields & {
  shape: string;
  role: string;
  panel: number;
  style: string;
  trails: boolean;
  is_revealing: boolean;
};
type Sweep = { stops: number[]; marks: MarkFields[]; sentence: RichText | null; formula: RichText | null };

/** One frame of a mark, in fractions of its panel. */
type Mark = {
  shape: string;
  role: string;
  panel: number;
  x: number[];
  y: number[];
  z?: number[];
  between?: number[];
  text?: string;
  style?: string;
  opacity?: number;
  is_revealing?: boolean;
};

type FigureLayout = { panels: Panel[]; height: number; phone_height: number };
type FigureHeader = FigureLayout & { spacing: Packed; marks: PackedMark[]; sentence: RichText };

/** `values` holds the figure's value of each slider that moves it. The frames of `play_key` give its trails. */
type FrameSource = { plot: string; values: Record<string, number>; play_key: string };

type Keys = Record<string, string>;
type ElementSpec = { type: string; name: string; style: string; [field: string]: any };
type ContainerSpec = ElementSpec & { children: ElementSpec[] };
type ControlSpec = ElementSpec & { key: string; label: string; text: string; error: string; hides_label: boolean };
type SliderSpec = ControlSpec & { stops: number[]; index: number; range: Span; plays: boolean };
type SelectSpec = ControlSpec & { options: [string, string][] };
type PlotSpec = ElementSpec & { content: Uint8Array; source: FrameSource };
type PlayerSpec = ElementSpec & { run: Uint8Array; cue: any; source: FrameSource | null };

type PageSpec = {
  title: string;
  language: string;
  navigation: ElementSpec[];
  header: ElementSpec[];
  body: ElementSpec[];
  overlays: ElementSpec[];
  style: string;
  scroll_key: string;
  labels: Record<string, string>;
  /** Null for a blob that the renderer already holds. */
  blobs: Record<string, Packed | null>;
};

type Edit = { changes: Keys; action: string; fields: Keys; is_drag: boolean; file_id: string };
type EditOptions = { replacesHistory?: boolean };
type RendererStatus = {
  /** A failure, shown as an alert. */
  message?: string;
  progress?: number | null;
  isWaiting?: boolean;
  isOffline?: boolean;
  cancel?: (() => void) | null;
};

/** What a host gives the renderer. */
type RendererTransport = {
  /** Resolves after the answer has been passed to `update`. */
  sendEdit(edit: Edit, options?: EditOptions): Promise<unknown>;
  navigate(page: string, keys: Keys | null): unknown;
  getHref(page: string, keys: Keys | null): string;
  fetchFrames(plotName: string, sliderKey: string): Promise<Uint8Array | null>;
  download(name: string): unknown;
  storeFile(file: File): Promise<string>;
  refresh(): Promise<unknown>;
  getAssetUrl(path: string): string;
  /** Resolves to the URL of a script or font, for a host that has to fetch it first. */
  loadAsset?(path: string): Promise<string>;
  /** Whether the renderer is one part of another document, whose title, scrolling and keys it leaves alone. */
  isInline?: boolean;
  /** Whether every move of a slider is an edit, in place of frames. */
  sendsDuringDrag?: boolean;
};

type RenderContext = import("./context.js").RenderContext;
/** Draws one element. A component that `isStatic` is updated only when its spec changes. */
type Component = { node: HTMLElement; update(spec: any): void; dispose?(): void; isStatic?: boolean };
/** Input that has not been sent. `commit` sends it, if there is any. */
type PendingInput = { commit(): unknown };

interface Window {
  Plotly: any;
  vegaEmbed: any;
}
