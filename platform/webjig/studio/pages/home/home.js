// The start screen: each site, and what the service does by itself.

import { card, h, heading, route, tabs } from "../common/dom.js";
import { notificationsPane } from "./notifications.js";
import { schedulesPane } from "./schedules.js";
import { secretsPane } from "./secrets.js";
import { sinksPane } from "./sinks.js";
import { siteTable } from "./sites.js";

const PANES = {
  Schedules: schedulesPane,
  Notifications: notificationsPane,
  Sinks: sinksPane,
  Secrets: secretsPane,
};

export async function homeScreen(query) {
  const service = tabs("Service", PANES);
  if (Object.hasOwn(PANES, query.get("tab"))) service.choose(query.get("tab"));
  return h(
    "div.page",
    {},
    heading("Sites", h("a.button.primary", { href: `${route("author")}?new` }, "Add a site")),
    card(null, await siteTable(() => service.choose("Schedules"))),
    card(null, service),
  );
}
