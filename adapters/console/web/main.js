// Starts the page.
import { chat } from "./chat.js";
import { connect, describePage } from "./server.js";
import { fill, h, page, t } from "./ui.js";

const logo = () => h("img.logo", { src: "console/web/logo.svg", alt: "" });

function signIn() {
  return h("form.sign-in", { action: "./" },
    logo(),
    h("h1", {}, t("console.sign_in.heading")),
    h("p.quiet", {}, t("console.sign_in.help")),
    h("input", { name: "token", type: "password", required: true, autofocus: true, "aria-label": t("console.sign_in.token"), placeholder: t("console.sign_in.token") }),
    location.hash === "#wrong-token" && h("p.problem", { role: "alert" }, t("console.sign_in.wrong")),
    h("button.button.positive", {}, t("console.sign_in.submit")));
}

Object.assign(page, await describePage());
document.documentElement.lang = page.language;
document.documentElement.dir = ["fa", "ar", "he", "ur"].includes(page.language) ? "rtl" : "ltr";
if (page.signedIn) {
  const offline = h("div.offline", { role: "status", hidden: true }, t("console.offline"));
  fill(document.body, h("main", {}, offline, chat()), h("div.toasts", { role: "alert" }));
  connect((online) => (offline.hidden = online));
} else {
  fill(document.body, signIn());
}
