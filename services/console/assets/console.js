// @ts-check
/// <reference lib="dom" />

// Keeps a page fresh: each region marked `data-live` follows the server's, unless someone is at work in it.

const PERIOD_MS = 2500;

/** What the server last sent for each region, by its id. */
const sent = new Map();

/**
 * A region's HTML, but for the id that its forms get anew each time.
 * @param {Element} region
 */
function contentOf(region) {
  return region.outerHTML.replaceAll(/name="form_id" value="[^"]*"/g, "");
}

/** @param {Element} region */
function isInUse(region) {
  const focus = document.activeElement;
  const selection = getSelection();
  const fields = [...region.querySelectorAll("input, textarea")];
  return (
    region.querySelector("details[open], [data-kept]") !== null ||
    (region.contains(focus) && focus?.matches("input, textarea, select, pre, [tabindex]")) ||
    (selection !== null && !selection.isCollapsed && selection.containsNode(region, true)) ||
    fields.some(hasChanged)
  );
}

/** @param {Element} field */
function hasChanged(field) {
  if (field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type)) {
    return field.checked !== field.defaultChecked;
  }
  return "defaultValue" in field && "value" in field && field.value !== field.defaultValue;
}

/**
 * @param {Element} region
 * @param {Element} fresh
 */
function replace(region, fresh) {
  /** @param {Element} within */
  const stops = (within) => [...within.querySelectorAll("a, button, summary")];
  const focused = stops(region).find((stop) => stop === document.activeElement);
  /** @param {Element} stop */
  const isTheSame = (stop) => stop.outerHTML === focused?.outerHTML;
  region.replaceWith(fresh);
  const heir = stops(fresh).find(isTheSame);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {string} address The page's own. After a form that was refused, the browser's is the form's. */
async function refresh(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok || new URL(response.url).pathname === "/login") throw new Error("no page came");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const region = document.getElementById(fresh.id);
    if (region && sent.get(fresh.id) !== contentOf(fresh) && !isInUse(region)) {
      sent.set(fresh.id, contentOf(fresh));
      replace(region, fresh);
    }
  }
}

/** @param {HTMLElement} warning */
async function keepFresh(warning) {
  for (const region of document.querySelectorAll("[data-live]")) sent.set(region.id, contentOf(region));
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PERIOD_MS));
    if (document.hidden) continue;
    warning.hidden = await refresh(warning.dataset.page ?? location.href).then(
      () => true,
      () => false,
    );
  }
}

/**
 * A link can carry a token after its `#`, which reaches no server's log.
 * @param {HTMLFormElement} form
 */
function signInFromLink(form) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  form.token.value = token;
  form.submit();
}

const login = document.getElementById("login");
const offline = document.getElementById("offline");
if (login instanceof HTMLFormElement) signInFromLink(login);
if (offline) void keepFresh(offline);
