// A job's server-sent events, read with fetch because EventSource cannot send a key.

import { reached, request } from "../common/api.js";

const RECONNECT_PAUSE = 1500;

/** Yields `{event, data}` without end. A broken connection is an `offline` event, and is resumed. */
export async function* jobEvents(jobId, signal) {
  let lastId = "0";
  for (;;) {
    try {
      const options = { signal, headers: { "Last-Event-ID": lastId } };
      const response = await request("GET", `/v1/jobs/${jobId}/events`, options);
      for await (const { id, event, data } of messages(response.body)) {
        lastId = id ?? lastId;
        if (data) yield { event, data: JSON.parse(data) };
      }
    } catch (error) {
      if (!error.isPassing) throw error;
      yield { event: "offline" };
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_PAUSE));
  }
}

async function* messages(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reached(reader.read());
    if (done) return;
    const blocks = (unfinished + value).split(/\r?\n\r?\n/);
    unfinished = blocks.pop();
    for (const block of blocks) {
      const fields = block.split(/\r?\n/).map((line) => line.match(/^(\w+): ?(.*)$/s)?.slice(1));
      yield Object.fromEntries(fields.filter(Boolean));
    }
  }
}
