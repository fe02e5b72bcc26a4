// Starts the page, and shows the view that the address names.
import activity from "./activity.js";
import { chat } from "./chat.js";
import files from "./files.js";
import { connect, describePage } from "./server.js";
import setup from "./setup.js";
import { fill, h, icon, iconButton, link, logo, page, t } from "./ui.js";

const root = document.documentElement;

function signIn() {
  const label = t("console.sign_in.token");
  return h("form.sign-in", { action: "./" },
    logo(),
    h("h1", {}, t("console.sign_in.heading")),
    h("p.quiet", {}, t("console.sign_in.help")),
    h("input", { name: "token", type: "password", required: true, autofocus: true, "aria-label": label, placeholder: label }),
    location.hash === "#wrong-token" && h("p.problem", { role: "alert" }, t("console.sign_in.wrong")),
    h("button.button.positive", {}, t("console.sign_in.submit")));
}

/** Choosing what the system has goes back to following the system. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme = next === system ? "" : next;
}

async function shell() {
  const added = await Promise.all((page.panels ?? []).map(async (name) => [name, (await import(`../panels/${name}.js`)).default]));
  const views = new Map([
    ["chat", { icon: "chat", title: () => t("console.chat.title") }], ["files", files], ["activity", activity], ...added, ["setup", setup],
  ]);
  const tabs = [...views].map(([name, view]) => h("a.tab", { href: link(name), title: view.title() }, icon(view.icon), h("span", {}, view.title())));
  const offline = h("div.offline", { role: "status", hidden: true }, t("console.offline"));
  const conversation = chat(), stage = h("div.stage");
  let leaving = new AbortController();

  async function route() {
    const [wanted, query] = location.hash.slice(1).split("?");
    const name = views.has(wanted) ? wanted : "chat", view = views.get(name);
    const section = h("section.view", { tabindex: -1, "aria-label": view.title() });
    leaving.abort();
    leaving = new AbortController();
    for (const tab of tabs) tab.ariaCurrent = tab.hash === link(name) ? "page" : null;
    // The chat is only hidden, so that it keeps its uploads and players.
    [conversation.hidden, stage.hidden] = [name !== "chat", name === "chat"];
    document.title = `${view.title()} · Remora`;
    fill(stage, section);
    if (name !== "chat") section.focus();
    else if (matchMedia("not (pointer: coarse)").matches) conversation.querySelector("textarea").focus();
    try {
      await view.draw?.(section, new URLSearchParams(query), leaving.signal);
    } catch (error) {
      fill(section, h("p.empty", { role: "alert" }, error.message));
    }
  }

  fill(document.body,
    h("nav", {}, h("div.brand", {}, logo(), h("span", {}, "Remora")), tabs, iconButton("theme", t("console.theme"), switchTheme)),
    h("main", {}, offline, conversation, stage),
    h("div.toasts", { role: "alert" }));
  addEventListener("hashchange", route);
  route();
  connect((online) => (offline.hidden = online));
}

root.dataset.theme = localStorage.theme ?? "";
Object.assign(page, await describePage());
root.lang = page.language;
root.dir = ["fa", "ar", "he", "ur"].includes(page.language) ? "rtl" : "ltr";
if (page.signedIn) await shell();
else fill(document.body, signIn());
