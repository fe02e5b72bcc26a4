// What works now, and how to connect the rest: the Setup view, and the welcome in an empty chat.
import { on } from "./server.js";
import { block, compose, fill, h, icon, link, logo, page, t } from "./ui.js";

function connections() {
  const { models = [], platforms = [], pairingCode } = page.setup;
  const platform = (name) => ({ connected: platforms.includes(name), pairingCode });
  return [
    {
      title: t("console.setup.model"), gives: t("console.setup.model_gives"), how: t("console.setup.model_how"),
      connected: models.length > 0, detail: models.join(", "),
      settings: "GEMINI_API_KEY=…", sites: ["https://aistudio.google.com/apikey"], more: t("console.setup.model_more"),
    },
    {
      title: "Telegram", gives: t("console.setup.telegram_gives"), how: t("console.setup.telegram_how"), ...platform("telegram"),
      settings: "TELEGRAM_BOT_TOKEN=…", sites: ["https://t.me/BotFather"],
    },
    {
      title: "Slack", gives: t("console.setup.slack_gives"), how: t("console.setup.slack_how"), ...platform("slack"),
      settings: "SLACK_BOT_TOKEN=xoxb-…\nSLACK_APP_TOKEN=xapp-…", sites: ["https://api.slack.com/apps"],
    },
  ];
}

function connection({ title, gives, how, more, connected, detail, pairingCode, settings, sites }, open) {
  const summary = [
    h("span.grow", {}, h("b", {}, title), h("bdi.quiet", {}, detail || gives)),
    h(`span.badge.${connected ? "good" : "plain"}`, {}, connected ? t("console.setup.connected") : t("console.setup.connect")),
  ];
  if (connected && !pairingCode) return h("div.connection", {}, h("div.row", {}, summary));
  const steps = connected
    ? [h("p", {}, t("console.setup.pair")), block(pairingCode)]
    : [
      h("p", {}, how, " ", sites.map((href) => h("a", { href, target: "_blank", rel: "noopener noreferrer", dir: "ltr" }, href.slice("https://".length)))),
      h("p", {}, t("console.setup.enter")), block(settings), more && h("p.quiet", {}, more),
    ];
  return h("details.connection", { open: open || connected }, h("summary.row", {}, summary), h("div.inside", {}, steps));
}

function checklist(openNext) {
  const all = connections(), next = openNext && all.find(({ connected }) => !connected);
  return h("div.card", {}, all.map((item) => connection(item, item === next)));
}

const tile = (name, title, text, onclick) =>
  h("button.tile", { type: "button", onclick }, icon(name), h("b", {}, title), h("span.quiet", {}, text));

function tiles() {
  const pickFile = () => document.querySelector(".composer input[type=file]").click();
  return h("div.tiles", {},
    page.setup.models && tile("chat", t("console.welcome.ask"), t("console.welcome.example"), () => compose(t("console.welcome.example"))),
    tile("video", t("console.welcome.media"), t("console.welcome.media_text"), pickFile),
    tile("terminal", t("console.welcome.commands"), t("console.welcome.commands_text"), () => compose("/")),
    !page.setup.models && tile("folder", t("console.welcome.files"), t("console.welcome.files_text"), () => (location.hash = link("files"))));
}

/** Keeps an element drawn from page.setup, which may change each time that the page reconnects. */
function keepDrawn(element, draw, signal) {
  let drawn;
  const update = () => {
    if (drawn !== JSON.stringify(page.setup)) fill(element, draw());
    drawn = JSON.stringify(page.setup);
  };
  on("snapshot", update, signal);
  update();
  return element;
}

export const welcome = () => keepDrawn(h("div.welcome"), () => [
  h("header", {}, logo(), h("h1", {}, t("console.welcome.heading")), h("p.quiet", {}, t("console.welcome.text"))),
  h("h2", {}, t("console.welcome.now")), tiles(),
  h("h2", {}, t("console.welcome.next")), checklist(!page.setup.models),
]);

export default {
  icon: "plug",
  title: () => t("console.setup.title"),
  draw: (section, _params, signal) => keepDrawn(section, () => [
    h("header", {}, h("h1", {}, t("console.setup.title"))),
    checklist(true),
    page.setup.install && [h("p", {}, t("console.setup.install")), block(page.setup.install.join("\n"))],
    h("p.quiet", {}, t("console.setup.doctor")),
  ], signal),
};
