// HTTP requests to the service.

import { getAuthorizationHeaders, promptForKey } from "./api-key.js";

const TIMEOUT_MS = 60_000;

class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The URL is relative to the page, so that the service works under a proxy's path prefix. */
export const buildUrl = (...segments) =>
  new URL(segments.map(encodeURIComponent).join("/"), location.origin + location.pathname).href;

/** Return a successful response, or throw an error with the problem's `detail` and `status`. */
export async function sendRequest(method, url, { body, headers } = {}) {
  const response = await fetch(url, {
    method,
    body,
    headers: { ...getAuthorizationHeaders(), ...headers },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The service did not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  const { detail } = await parseJson(response);
  if (response.status === 401 && (await promptForKey(detail))) return sendRequest(method, url, { body, headers });
  throw new ApiError(response.status, detail ?? `HTTP ${response.status}`);
}

export const requestJson = async (method, url, options) => parseJson(await sendRequest(method, url, options));

const parseJson = (response) =>
  response.json().catch(() => {
    throw new ApiError(response.status, `The response (HTTP ${response.status}) is not JSON. Check any proxy in between.`);
  });

/** Send a DELETE that completes after the page unloads. Failures are ignored. */
export function deleteResource(url) {
  fetch(url, { method: "DELETE", headers: getAuthorizationHeaders(), keepalive: true }).catch(() => {});
}
