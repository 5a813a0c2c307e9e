// Gradio runs this once, with `element`, `upload` and `trigger` in scope. The files are sent when an event asks for them.
const one = (selector) => element.querySelector(selector);
const { box, bytes, seconds } = one("[data-box]").dataset;
const [input, record, clear, audio] = ["input", '[data-do="record"]', '[data-do="clear"]', "audio"].map(one);
const say = (text) => (one("[role=status]").textContent = text);
let files = [];
let sending = null;
let stop = null; // while recording: ends it, and resolves once the box holds it

const names = () => files.map((file) => file.name).join(", ");

function hold(chosen) {
  files = chosen;
  sending = null;
  say(names());
  clear.hidden = !files.length;
  if (!audio) return;
  audio.pause();
  URL.revokeObjectURL(audio.src);
  audio.hidden = !files.length;
  if (files.length) audio.src = URL.createObjectURL(files[0]);
}

async function send(file) {
  if (file.size > bytes) throw new Error(`${file.name} is over the limit of ${bytes / 2 ** 20} MiB`);
  const { path } = await upload(file).catch(() => {
    throw new Error(`${file.name} could not be uploaded; the server may be full or out of reach, so try again`);
  });
  return { path };
}

async function sendAll() {
  await stop?.();
  if (files.length) say(`Uploading ${names()}…`);
  try {
    return await (sending ??= Promise.all(files.map(send)));
  } catch (error) {
    sending = null;
    throw error;
  } finally {
    say(names());
  }
}

aeq.boxes[box] = { send: sendAll, empty: () => hold([]) };

async function start() {
  // The browser's clean-up for calls flattens what the judge listens for.
  const untouched = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio: untouched });
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const began = performance.now();
  const clock = setInterval(() => {
    const elapsed = Math.floor((performance.now() - began) / 1000);
    say(`Recording, ${elapsed} s`);
    if (elapsed >= seconds - 1) stop();
  }, 250);
  const held = recorded.then((data) => {
    clearInterval(clock);
    for (const track of stream.getTracks()) track.stop();
    stop = null;
    record.textContent = "Record";
    hold([new File([data], `recording.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`)]);
  });
  stop = () => (recorder.state === "inactive" || recorder.stop(), held);
  hold([]);
  record.textContent = "Stop";
  recorder.start();
}

input.onchange = async () => {
  const chosen = [...input.files];
  // So that choosing the same file again, mended, is a change too.
  input.value = "";
  if (!chosen.length) return;
  await stop?.();
  hold(chosen);
  trigger("upload");
};
clear.onclick = () => hold([]);
record?.addEventListener("click", async () => {
  if (stop) return stop();
  record.disabled = true;
  await start().catch(() => say("No microphone: allow it for this page, which must be on localhost or HTTPS."));
  record.disabled = false;
});
