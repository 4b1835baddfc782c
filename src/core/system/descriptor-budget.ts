// The OS limits the open files of a whole process, and the host program needs its share. So the descriptors that are
// kept only to save time are counted across all databases and threads, and closed when the process runs out.

import { readFileSync } from 'node:fs';
import { BroadcastChannel, getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

/** The share of the process's limit that may be kept open. */
const SHARE_OF_LIMIT = 1 / 4;
/** Taken as the limit where the OS does not tell. */
const USUAL_LIMIT = 1024;
/** This many are always allowed, so a short process never looks the limit up. */
const MIN_BUDGET = 16;
const MAX_BUDGET = 4096;

/** How long the budget stays lowered after the process ran out. */
const SHORTAGE_MS = 60_000;
/** A thread that ran out waits for the others to close theirs, which each does between two steps of its work. */
const RECLAIM_WAIT = { pauses: 200, pauseMs: 5 };

const NAME = 'bitloom.descriptors';
const KEPT = 0;
/** Zero until it is needed. */
const BUDGET = 1;

/** Every worker inherits the environment data of the thread that starts it, and so shares these counters. */
const counters = (getEnvironmentData(NAME) as Int32Array | undefined) ?? new Int32Array(new SharedArrayBuffer(8));
setEnvironmentData(NAME, counters);

/** Something that keeps files open only to save time, and can close them on request. */
export interface DescriptorKeeper {
  /** Closes them all. */
  close(): void;
}

/** This thread's keepers, and the channel on which other threads ask for their descriptors. */
const keepers = new Set<DescriptorKeeper>();
let requests: BroadcastChannel | undefined;
let shortage: NodeJS.Timeout | undefined;

function processLimit(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? USUAL_LIMIT);
  } catch {
    // Only Linux has the file, and reading it takes a descriptor too.
    return USUAL_LIMIT;
  }
}

function setBudget(descriptors: number): number {
  return Atomics.store(counters, BUDGET, Math.min(Math.max(Math.floor(descriptors), MIN_BUDGET), MAX_BUDGET));
}

export function hasDescriptorRoom(): boolean {
  const kept = Atomics.load(counters, KEPT);
  return kept < MIN_BUDGET || kept < (Atomics.load(counters, BUDGET) || setBudget(processLimit() * SHARE_OF_LIMIT));
}

/** Records that a descriptor is now kept, or with -1 that it was closed. */
export function countDescriptor(change: 1 | -1): void {
  Atomics.add(counters, KEPT, change);
}

function closeKept(): void {
  for (const keeper of keepers) keeper.close();
}

function openRequests(): BroadcastChannel {
  const channel = new BroadcastChannel(NAME);
  channel.onmessage = closeKept;
  channel.unref();
  return channel;
}

export function addKeeper(keeper: DescriptorKeeper): void {
  keepers.add(keeper);
  requests ??= openRequests();
}

export function removeKeeper(keeper: DescriptorKeeper): void {
  keepers.delete(keeper);
}

function isOutOfDescriptors(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'EMFILE' || code === 'ENFILE';
}

/** Has every thread close what it keeps, and keep half as many for a while, which leaves the host program room. */
function reclaim(kept: number): void {
  setBudget(kept / 2);
  clearTimeout(shortage);
  shortage = setTimeout(() => Atomics.store(counters, BUDGET, 0), SHORTAGE_MS).unref();
  closeKept();
  requests ??= openRequests();
  requests.postMessage(null);
}

/** Makes a call that needs a descriptor. If the process has none left, kept ones are given back and it is made again. */
export function withDescriptor<T>(call: () => T): T {
  for (let pauses = 0; ; pauses++) {
    const kept = Atomics.load(counters, KEPT);
    try {
      return call();
    } catch (error) {
      if (!isOutOfDescriptors(error) || kept === 0 || pauses === RECLAIM_WAIT.pauses) throw error;
    }
    reclaim(kept);
    // Returns at once if any descriptor has been closed since the call.
    Atomics.wait(counters, KEPT, kept, RECLAIM_WAIT.pauseMs);
  }
}
