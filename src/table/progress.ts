export interface Watch<Progress> {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

export interface StepProgress {
  readonly done: number;
  readonly total: number;
}
