// Where a message is written. What was typed or attached stays until the bot has it.
import { call, newKey } from "./server.js";
import { fill, h, icon, iconButton, page, size, t, toast } from "./ui.js";

export function composer(onSend) {
  let files = [], key = newKey();
  const label = t("console.chat.placeholder");
  const text = h("textarea", { rows: 1, dir: "auto", autofocus: true, placeholder: label, "aria-label": label, oninput: edited, onkeydown });
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => { attach(picker.files); picker.value = ""; } });
  const tray = h("div.tray");
  const progress = h("progress", { hidden: true });
  const send = h("button.round.send", { title: t("console.chat.send"), "aria-label": t("console.chat.send") }, icon("up"));
  const form = h("form.composer", { onsubmit: submit },
    tray, h("div.line", {}, iconButton("plus", t("console.chat.attach"), () => picker.click()), text, send), progress, picker);

  // An unchanged message keeps its key, so that sending it again cannot make it arrive twice.
  function edited() {
    key = newKey();
    text.style.height = "auto";
    if (text.value) text.style.height = `${text.scrollHeight}px`;
  }

  function setFiles(list) {
    files = list;
    fill(tray, files.map(chip));
    edited();
  }

  const chip = (file) =>
    h("span.chip", {}, h("bdi.name", {}, file.name), h("bdi.quiet", {}, size(file.size)),
      iconButton("close", t("console.chat.remove"), () => { setFiles(files.filter((other) => other !== file)); text.focus(); }));

  function attach(list) {
    const added = [...list];
    if (added.some((file) => file.size > page.largestFile)) toast(t("console.error.too_big"));
    else if (files.length + added.length > page.mostFiles) toast(t("console.error.too_many"));
    else setFiles([...files, ...added]);
    text.focus();
  }

  function onkeydown(event) {
    // On a phone, Enter is the only way to a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    form.requestSubmit();
  }

  async function submit(event) {
    event.preventDefault();
    if (send.disabled || (!text.value.trim() && !files.length)) return;
    const body = new FormData(), sentText = text.value, sentFiles = files;
    body.append("key", key);
    body.append("text", sentText);
    for (const file of sentFiles) body.append("file", file);
    [send.disabled, progress.hidden, progress.value] = [true, !files.length, 0];
    onSend();
    try {
      await call("messages", body, (done) => (progress.value = done || 0));
      if (text.value.startsWith(sentText)) text.value = text.value.slice(sentText.length);
      setFiles(files.filter((file) => !sentFiles.includes(file)));
    } catch (error) {
      toast(error.message);
    }
    [send.disabled, progress.hidden] = [false, true];
  }

  return form;
}
