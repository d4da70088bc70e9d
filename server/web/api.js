// Calls to the service. The token lasts only as long as the tab.

export class Problem extends Error {
  constructor({ status, detail, pointer }) {
    super(pointer ? `${detail} (at ${pointer})` : detail);
    this.status = status;
  }
}

export function signIn(token) {
  sessionStorage.setItem("token", token.trim());
}

export async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`v1/${path}`, { ...options, headers, cache: "no-store" });
  if (!response.ok) throw new Problem(await response.json());
  return response;
}

export async function getJson(path) {
  return (await call(path)).json();
}

export async function runExample(name) {
  const body = await (await call(`examples/${encodeURIComponent(name)}`)).text();
  const headers = { "Content-Type": "application/json" };
  return (await call("jobs", { method: "POST", body, headers })).json();
}

// Through a blob, since a plain link could not carry the token.
export async function download(id, format) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await call(`jobs/${id}/result?format=${format}`)).blob());
  link.download = `${id}.${format}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
