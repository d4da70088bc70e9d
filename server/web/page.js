// The list of jobs, kept live, and what happens when one is chosen.

import { call, getJson, runExample, signIn } from "./api.js";
import { describeJob } from "./details.js";
import { byId, element } from "./elements.js";
import { Result } from "./result.js";
import { Viewer } from "./viewer.js";

const PAGE_SIZE = 30;
const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2000;

const rows = new Map();
let listed = PAGE_SIZE;
let shown = ""; // the id and state of the job in the details
let timer;
let viewer;

const chosenId = () => location.hash.slice(1);
const isLive = (job) => job.state === "queued" || job.state === "running";

function say(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

function onTrouble(error) {
  byId("sign-in").hidden = error.status !== 401;
  say("trouble", error.message);
}

function act(action) {
  return (event) => {
    event.preventDefault();
    event.stopPropagation();
    say("trouble", "");
    action().then(refresh, onTrouble);
  };
}

// Rows are kept and updated, so that a click is never lost to a refresh.
function rowFor(job) {
  if (!rows.has(job.id)) {
    const cancel = act(() => call(`jobs/${job.id}/cancel`, { method: "POST" }));
    const parts = [
      element("button", { className: "label", title: job.label ?? "" }, job.label ?? job.id),
      element("span"),
      element("span", { className: "quiet" }, new Date(job.created_at).toLocaleString()),
      element("progress"),
      element("button", { className: "cancel", onclick: cancel }, "Cancel"),
    ];
    rows.set(job.id, element("li", { onclick: () => (location.hash = job.id) }, ...parts));
  }
  const row = rows.get(job.id);
  const [, state, time, bar, cancel] = row.children;
  Object.assign(state, { textContent: job.state, className: `state ${job.state}` });
  Object.assign(bar, { value: job.progress, hidden: !isLive(job) });
  [time.hidden, cancel.hidden] = [isLive(job), !isLive(job)];
  row.classList.toggle("chosen", job.id === chosenId());
  return row;
}

async function listJobs() {
  const jobs = [];
  let next = "";
  do {
    const page = await getJson(`jobs?limit=${PAGE_SIZE}${next && `&after=${encodeURIComponent(next)}`}`);
    jobs.push(...page.jobs);
    next = page.next;
  } while (next && jobs.length < listed);
  const wanted = jobs.map(rowFor);
  const list = byId("jobs");
  if (wanted.length !== list.children.length || wanted.some((row, i) => row !== list.children[i])) {
    list.replaceChildren(...wanted);
  }
  for (const [id, row] of rows) if (!row.isConnected) rows.delete(id);
  byId("more").hidden = !next;
  return jobs;
}

async function showJob(job) {
  const key = `${job.id} ${job.state}`;
  if (key === shown) return;
  shown = key;
  viewer?.clear();
  say("notice", job.state === "succeeded" ? "Loading…" : `This job is ${job.state}.`);
  const result = job.state === "succeeded" ? await Result.open(job.id) : null;
  if (key !== shown) return;
  byId("details").replaceChildren(...describeJob(job, result?.about, onTrouble));
  if (!result) return;
  await viewer?.show(result);
  if (key === shown) say("notice", viewer ? "" : "The 3D view needs WebGL, and a build with three.js.");
}

async function listExamples() {
  const button = ({ name, label }) => {
    const onclick = act(async () => (location.hash = (await runExample(name)).id));
    return element("button", { title: label, onclick }, name);
  };
  byId("examples").replaceChildren(...(await getJson("examples")).examples.map(button));
}

let wasCutOff = false;

async function refresh() {
  let jobs = [];
  try {
    if (!byId("examples").children.length) await listExamples();
    jobs = await listJobs();
    if (wasCutOff) say("trouble", "");
    wasCutOff = false;
    byId("sign-in").hidden = true;
    const id = chosenId();
    const chosen = id && (jobs.find((job) => job.id === id) ?? (await getJson(`jobs/${encodeURIComponent(id)}`)));
    if (chosen) showJob(chosen).catch(onTrouble);
  } catch (error) {
    wasCutOff = true;
    onTrouble(error);
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, jobs.some(isLive) && !document.hidden ? BUSY_POLL_MS : IDLE_POLL_MS);
}

try {
  viewer = new Viewer(onTrouble);
} catch (error) {
  console.warn(error);
}
byId("sign-in").onsubmit = act(async () => signIn(byId("token").value));
byId("more").onclick = act(async () => (listed += PAGE_SIZE));
window.onhashchange = refresh;
refresh();
