// The server's queue, memory and disk.
import { get } from "./api.js";
import { count, h, size } from "./dom.js";
import { bar, card, facts, heading, later } from "./widgets.js";

/** @param {string} title @param {string} lead @param {number} used @param {number} all @param {(value: number) => string} show */
const gauge = (title, lead, used, all, show) =>
  card(title, lead, bar(all && used / all, `${show(used)} of ${show(all)}`));

async function gauges() {
  const { version, uptime_seconds, threads, workers, jobs, memory, database, limits } = await get([
    "status",
  ]);
  const uptime = `${Math.floor(uptime_seconds / 3600)} h ${Math.floor((uptime_seconds % 3600) / 60)} min`;
  return [
    facts({
      Version: version,
      Up: uptime,
      Cores: threads,
      Database: `${database.kind}, ${size(database.bytes)}`,
      "Largest upload": size(limits.body_bytes),
    }),
    h(
      "div",
      "grid",
      gauge("Workers", "Long jobs at work on this daemon.", workers.busy, workers.count, count),
      gauge(
        "Queue",
        `Stored jobs that wait. Requests that wait besides: ${workers.waiting}.`,
        jobs.queued,
        workers.queue_limit,
        count,
      ),
      gauge(
        "Memory",
        `Of which ${size(memory.cache_bytes)} is cache.`,
        memory.work_bytes + memory.cache_bytes,
        memory.limit_bytes,
        size,
      ),
      "free_bytes" in database &&
        gauge(
          "Disk",
          "The database, against the room that it has.",
          database.bytes,
          database.bytes + database.free_bytes,
          size,
        ),
    ),
  ];
}

export const statusPage = async () => [
  heading("Server", "Updated every two seconds."),
  later(gauges, 2000),
];
