// Who published what, and the way back.

import { moment, sentence } from "../../format.js";
import { Icon } from "../../ui/icon.js";
import { html, useSession, useState } from "../../ui/preact.js";
import { Alert, useRequest } from "../../ui/states.js";
import { useAnswer } from "../answer.js";
import { Card } from "../card.js";
import { PATH } from "./draft.js";
import { PARTS, named } from "./parts.js";

const PAGE = 10;

export function Versions({ draft }) {
  const request = useRequest();
  const restore = (version) => request.run(() => draft.restore(version));
  const latest = draft.latest?.version;
  return html`
    <${Card} title="Versions" kind="wide" about="Restoring one publishes it again as a new version. The incident notice and the pause stay as they are.">
      <${Alert} error=${request.error} />
      <ul class="entries" aria-busy=${request.busy}><${Page} key=${latest} latest=${latest} onRestore=${restore} /></ul>
    <//>
  `;
}

function Page({ before, ...shared }) {
  const { value, error } = useAnswer(`${PATH}/versions?limit=${PAGE}${before ? `&before=${before}` : ""}`);
  const [more, setMore] = useState(false);
  if (!value) return error && html`<li><${Alert} error=${error} /></li>`;
  const last = value.versions.at(-1)?.version ?? 1;
  let rest = html`<li class="line"><span class="muted">Version 0 · Nothing taught</span><${Restore} version=${0} ...${shared} /></li>`;
  if (last > 1)
    rest = more
      ? html`<${Page} before=${last} ...${shared} />`
      : html`<li class="line"><button class="link-button" onClick=${() => setMore(true)}>Earlier versions</button></li>`;
  return html`${value.versions.map((entry) => html`<${Version} key=${entry.version} entry=${entry} ...${shared} />`)}${rest}`;
}

function Restore({ version, latest, onRestore }) {
  if (version === latest) return html`<span class="badge good">In use</span>`;
  const restore = () => onRestore(version);
  return (
    useSession().user.lead &&
    html`<button class="link-button" aria-label="Restore version ${version}" onClick=${restore}>Restore</button>`
  );
}

function Version({ entry: { version, by, at, parts, restores }, ...shared }) {
  const [open, setOpen] = useState(false);
  const { value, error } = useAnswer(open && `${PATH}/versions/${version}`);
  const what = restores === null ? sentence(named(parts) || "order") : `Restored version ${restores}`;
  const edit = ({ part, added, text }) => html`
    <li class=${added ? "added" : "removed"}>
      <span class="badge ${added ? "good" : "bad"}">${added ? "Added to" : "Removed from"} ${PARTS[part]}</span>
      <p class="plain" dir="auto">${text}</p>
    </li>
  `;
  return html`
    <li class="line version">
      <details onToggle=${({ target }) => setOpen(target.open)}>
        <summary><${Icon} name="chevron" /><span>Version ${version} · ${what} <span class="muted">· <bdi>${by}</bdi>, ${moment(at)}</span></span></summary>
        <${Alert} error=${error} />
        <ul class="difference">${value?.edits.map(edit)}</ul>
      </details>
      <${Restore} version=${version} ...${shared} />
    </li>
  `;
}
