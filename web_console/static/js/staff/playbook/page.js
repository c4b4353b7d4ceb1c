// The playbook's page. Staff read it, and leads change, rehearse and publish it.

import { html, useSession } from "../../ui/preact.js";
import { Alert, Pending, useRequest } from "../../ui/states.js";
import { Answers, Teach } from "./answers.js";
import { useDraft } from "./draft.js";
import { Notice, Pause } from "./incident.js";
import { named } from "./parts.js";
import { Rehearsal, useRehearsals } from "./rehearsal.js";
import { Guidance, Rollout, Withdrawn } from "./rules.js";
import { Versions } from "./versions.js";

export function Playbook({ query }) {
  const { lead } = useSession().user;
  const draft = useDraft();
  const { latest, error, retry } = draft;
  const about = lead ? "What you publish holds from the next message." : "Only a support lead can change it.";
  return html`
    <div class="scrolls">
      <div class="listing playbook">
        <header><h1>Playbook</h1><p class="muted" role="status">${latest && `Version ${latest.version}. ${about}`}</p></header>
        ${!latest && html`<${Pending} title="The playbook did not load" error=${error} retry=${retry} />`}
        ${latest ? html`<${Cards} draft=${draft} query=${query} />` : error?.status === 503 && html`<${Versions} draft=${draft} />`}
      </div>
    </div>
  `;
}

function Cards({ draft, query }) {
  const { lead } = useSession().user;
  const from = query.rehearse && { ticket: query.rehearse, message: Number(query.message) || undefined };
  const rehearsals = useRehearsals(draft, from);
  const rehearsal = lead && html`<${Rehearsal} rehearsals=${rehearsals} />`;
  return html`
    <div class="findings">
      ${lead && query.teach && html`<${Teach} key="${query.teach} ${query.message}" draft=${draft} ticket=${query.teach} message=${query.message} />`}
      ${from && rehearsal}
      <${Notice} draft=${draft} />
      <${Pause} draft=${draft} />
      <${Answers} draft=${draft} />
      <${Guidance} draft=${draft} />
      <${Rollout} draft=${draft} />
      <${Withdrawn} draft=${draft} />
      ${!from && rehearsal}
      <${Versions} draft=${draft} />
    </div>
    ${lead && html`<${Publishing} draft=${draft} />`}
  `;
}

function Publishing({ draft }) {
  const request = useRequest();
  const parts = Object.keys(draft.parts);
  if (!parts.length) return null;
  return html`
    <section class="card publishing" aria-label="Unpublished changes">
      <${Alert} error=${request.error} />
      ${draft.overtaken.length > 0 && html`<p class="caution">A colleague has also changed: ${named(draft.overtaken)}. Your changes are shown on top of theirs.</p>`}
      <div class="buttons" aria-busy=${request.busy}>
        <p>Unpublished: <strong>${named(parts)}</strong></p>
        <button class="button" onClick=${draft.discard}>Discard</button>
        <button class="button primary" onClick=${() => request.run(draft.publish)}>Publish</button>
      </div>
    </section>
  `;
}
