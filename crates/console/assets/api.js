// The console's JSON API, and the shapes of its answers.

import { notify } from "./dom.js";

/** @typedef {{seconds: number, captures: number, bytes: number, queued: number, failed: number}} Sample */
/**
 * @typedef {Sample & {harvest: string, state: string, paused_because: string | null, sites: number,
 *   rate: number, seconds_left: number | null, disk_free: number | null, open_suggestions: number,
 *   samples: Sample[]}} Status
 */
/**
 * @typedef {{site: string, shown: string, state: string, detail: string, captures: number, bytes: number, queued: number,
 *   failed: number, trapped: number, quota_used: number, quota: number | null, pause_ms: number,
 *   missed: Missed}} Site
 */
/** @typedef {{likely: number, low: number, high: number}} Missed */
/**
 * @typedef {{kind: string, urls: number, sampled: number, real: number, example: string, remedy: string,
 *   evidence: string, missed: Missed}} Gap
 */
/** @typedef {{total: number, sites: Site[], missed: Missed, most_missed: string | null, took_ms: number}} Found */

let changes = 0;

/** An answer that says what was wrong, as opposed to no answer. */
export class Refusal extends Error {}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<any>} */
export async function call(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (response.status === 401) location.reload();
  const answer = await response
    .json()
    .catch(() => ({ error: `the server answers with status ${response.status}` }));
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

/** @param {string} path @param {Record<string, string>} [query] */
export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);

/** @param {string} method @param {string} path @param {object} body */
const send = (method, path, body) =>
  call(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** @param {string} path @param {object} body */
export const post = (path, body) => send("POST", path, body);

/** Makes a change, and says what came of it. @param {string} method @param {string} path @param {object} [body] */
export async function change(method, path, body = {}) {
  const answer = await send(method, path, body);
  notify(answer.text, answer.text.startsWith("Nothing has changed") ? "quiet" : "good");
  setTimeout(() => dispatchEvent(new Event("steered")));
  return answer;
}

/** @param {{action: string} & Record<string, unknown>} action */
export async function act(action) {
  await change("POST", "actions", action);
  // The harvest takes a moment to heed a change and to commit it.
  setTimeout(() => {
    changes++;
    dispatchEvent(new Event("steered"));
  }, 600);
}

/**
 * Makes a job that does nothing when called so soon after its last run that it would slow the harvest.
 * @param {() => Promise<number>} job Gives the milliseconds that it cost the server.
 */
export function sparingly(job) {
  let [next, changesSeen] = [0, changes];
  return async () => {
    if (performance.now() < next && changesSeen === changes) return;
    changesSeen = changes;
    const cost = await job();
    next = performance.now() + 100 * cost;
  };
}
