// What explorer/export writes: see chunk.py, document.py and site.py.

type Transition = {
  node: number | null;
  routes: [route: string, taskKey: string][];
  patches: number[];
  progress: Record<string, string | null>;
  clears_entry: boolean;
  resets_sliders: boolean;
};
/** An end of null is unbounded. */
type EntryRule = { low: number | null; high: number | null; accepts_text: boolean; transition: Transition };
/** The regions of `page` hold indices into the chunk's `elements`. */
type GridState = { values: number[]; page: Record<string, any> };
type ChunkNode = {
  slider_keys: string[];
  states: GridState[];
  transitions: Record<string, Transition>;
  rules: EntryRule[];
  submit_action: string;
};
type Chunk = {
  nodes: ChunkNode[];
  task_key: string;
  restore_rules: EntryRule[];
  search_key: string;
  search_texts: Record<string, string>;
  /** For each placeholder, its text by the number of `task_keys` that are completed. */
  placeholders: Record<string, { task_keys: string[]; texts: string[] }>;
  elements: Record<string, any>[];
  annotations: Record<string, Record<number, unknown>>;
  labels: Record<string, string>;
  blobs: Map<string, Uint8Array>;
};
type ProgressFormat = { storage_name: string; format: string; version: number; file_name: string };
type Manifest = {
  languages: string[];
  routes: string[];
  /** Only a site has these. */
  progress?: ProgressFormat;
  data_directory?: string;
  messages?: Record<string, { invalid_progress: string; load_failure: string }>;
};
