// What views/player.py sends.

type Trace = { series: number; panel: number };
type Histogram = { series: number; panel: number; bin_count: number; unit_height: number };

/** Packed arrays have a row for each step and a column for each chain, unless noted. */
type Lane = {
  series: Packed[];
  pseudocode: string[];
  map_panel: number | null;
  traces: Trace[];
  histograms: Histogram[];
  shows_history: boolean;
  /** Before each step, the ranges of the map are multiplied by its factor. */
  zoom_levels: [number, number][];
  /** Whether each step moved each chain. The first row is step 1. */
  moves?: { flags: Packed };
  /** One entry for each divergent transition, in order of steps. */
  divergences?: { steps: Packed; x: Packed; y: Packed };
  /** Each walker's curve is the template (x, y), with x stretched and shifted. */
  curves?: { panel: number; x: Packed; y: Packed; shift: Packed; stretch: Packed };
  /** The first chain's replicas, with a column for each temperature. */
  ladder?: { panel: number; replicas: Packed; x: Packed; y: Packed };
};

type RunHeader = FigureHeader & {
  playhead: Sweep | null;
  lanes: Lane[];
  step_count: number;
  run_id: string;
  labels: Record<string, string>;
};

/** A mark as JSON, which has null for NaN. */
type CueMark = Omit<Mark, "x" | "y"> & { x: (number | null)[]; y: (number | null)[] };
type Phase = { line: number; text: string; marks: CueMark[]; covers: number[] };
type VerdictNote = { lead: string; text: string; role: string };
type Checkpoint = { step: number; marks: CueMark[]; number_marks: CueMark[]; notes: VerdictNote[] };
type DrawFilter = { burn: number; thin: number; drops_rejections: boolean };

type Cue = DrawFilter & {
  at: number;
  speed: string;
  speeds: string[];
  autoplays: boolean;
  first_step: number;
  /** By step from `first_step`, then by lane. */
  annotations: Phase[][][];
  checkpoints: Checkpoint[];
  /** Replaces the sentence of a concealed player. */
  prompt?: string;
  hides_revealing?: boolean;
};
