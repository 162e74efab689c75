// The page route's messages (server/protocol.py), and the HTTP transport's own types.

type PageLocation = { page: string; keys: Record<string, string> };
type StoredFile = { name: string; is_tidy: boolean; content: ArrayBuffer };

type PageMessage = PageLocation & {
  needs_storage?: string;
  needs_file?: string;
  failure?: string;
  storage_failure?: string;
  address: string;
  page_id: string;
  tab_state: object;
  storage_reads: string[];
  storage_writes: Record<string, string | null>;
  file_writes: { fingerprint: string; name: string; is_tidy: boolean; scope: "tab" | "browser" }[];
  file_deletions: string[];
};

/** A queued request: a change of location, an edit made on `page`, or with neither a refresh. */
type Step = {
  location?: PageLocation;
  edit?: object;
  page?: string;
  history: "push" | "replace" | "none";
  resolve(): void;
};

/** What the transport needs of the renderer. */
type TransportClient = {
  update(packedPage: Uint8Array): unknown;
  collectPending(): unknown;
  getOptions(isDrag: boolean): object;
  setStatus(status: any): void;
};
