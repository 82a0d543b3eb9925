// The client for the JSON API, and the URLs of its resources.

import { ApiError } from "./errors.js";

/** Dispatches `signed-out` when a request finds that the session has ended. */
export const apiEvents = new EventTarget();

/** In ascending order of privilege. */
const SCOPES = ["read", "write", "admin"];

/** Undefined until a session request succeeds. @type {Session | undefined} */
export let session;

/** Signs in with `apiKey`. Without it, loads the session that the cookie identifies. @param {string} [apiKey] */
export async function openSession(apiKey) {
  session = await (apiKey === undefined ? getJson("/session") : sendMutation("POST", "/session", { key: apiKey }));
}

/**
 * Returns whether the session has `scope` or a higher one. Returns true if the session is unknown, because the service
 * enforces scopes itself.
 * @param {Scope} scope
 */
export function hasScope(scope) {
  return SCOPES.indexOf(session?.scope ?? scope) >= SCOPES.indexOf(scope);
}

/** Appends the truthy values of `query` to `path`. @param {string} path @param {QueryParams} query */
export function buildUrl(path, query) {
  const entries = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return entries.length ? `${path}?${new URLSearchParams(entries)}` : path;
}

/**
 * Requests `/v1{path}`. Throws an `ApiError` unless the response is successful.
 * @param {string} path @param {RequestInit} options
 */
export async function fetchApi(path, options = {}) {
  const response = await fetch(`/v1${path}`, options).catch(() => {
    throw new ApiError(0, path);
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== "/session") apiEvents.dispatchEvent(new Event("signed-out"));
  // An error response from a proxy may not be JSON.
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, path, problem);
}

/** A connection can also fail while the body is read. @param {Response} response @param {string} path */
async function readJson(response, path) {
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw new ApiError(0, path);
  });
}

/** @param {string} path @param {QueryParams} query @returns {Promise<any>} */
export async function getJson(path, query = {}) {
  // An ETag changes only with an editor's change, so a cached response may lack the results of a learning run.
  return readJson(await fetchApi(buildUrl(path, query), { cache: "no-store" }), path);
}

/**
 * Sends `body` as JSON. Returns the parsed response, or null for status 204.
 * @param {EditRequest["method"]} method @param {string} path @param {object} [body] @param {RequestInit} options
 * @returns {Promise<any>}
 */
export async function sendMutation(method, path, body, options = {}) {
  return readJson(await fetchApi(path, { ...options, method, body: JSON.stringify(body) }), path);
}

/** `crypto.randomUUID` is missing on a plain HTTP origin. */
export const createRandomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// A resource's path in the web interface is its API path without `/v1`.

/** @param {string} storyId */
export const getStoryPath = (storyId) => `/stories/${encodeURIComponent(storyId)}`;

/** @param {number} personId */
export const getPersonPath = (personId) => `/people/${personId}`;

/** Returns the URL of a story with one face selected. @param {string} storyId @param {number | null} [faceId] */
export const getFaceUrl = (storyId, faceId) => buildUrl(getStoryPath(storyId), { face: faceId });

/** The `v` parameter invalidates the browser's cache when the photo is replaced. @param {Story} story */
export function getPreviewUrl(story, maxSidePx = 1600) {
  return buildUrl(`/v1${getStoryPath(story.id)}/preview`, { size: maxSidePx, v: story.updated_at });
}
