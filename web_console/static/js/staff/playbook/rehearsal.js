// Runs past tickets again on the unpublished changes, and shows the old reply beside the new.

import { Sources } from "../../chat/message.js";
import { ticketLink } from "../../route.js";
import { Markdown } from "../../ui/markdown.js";
import { html, useEffect, useRef, useSession, useState } from "../../ui/preact.js";
import { Alert, useRequest } from "../../ui/states.js";
import { useAnswer } from "../answer.js";
import { Card, none } from "../card.js";
import { Badge, Dollars, REASONS } from "../labels.js";
import { PATH, same } from "./draft.js";

const AT_ONCE = 3;

/** `from` is the ticket that the lead came from, if any. */
export function useRehearsals(draft, from) {
  const { api, user } = useSession();
  const read = useAnswer(user.lead && `${PATH}/saved`);
  const [written, setWritten] = useState();
  const [results, setResults] = useState({});
  const request = useRequest();
  const left = useRef(false);
  useEffect(() => () => (left.current = true), []);
  const saved = (written ?? read.value)?.tickets ?? [];
  const isSaved = ({ ticket }) => saved.some((each) => each.ticket === ticket);
  const own = from && { ...saved.find((each) => each.ticket === from.ticket), ...from };
  const tickets = own ? [own, ...saved.filter(({ ticket }) => ticket !== own.ticket)] : saved;
  const playbook = { version: draft.latest.version, parts: draft.parts };

  const rehearse = async ({ ticket, message }) => {
    const show = (result) => setResults((all) => ({ ...all, [ticket]: { ...result, playbook } }));
    const body = { id: crypto.randomUUID(), ticket, message, playbook: draft.parts };
    show({ running: true });
    try {
      let result;
      do result = await api.post(`${PATH}/rehearsals`, body);
      while (!result.new && !left.current);
      show(result);
    } catch (error) {
      show({ error });
    }
  };
  const runAll = () => {
    const waiting = [...tickets];
    const work = async () => {
      while (waiting.length && !left.current) await rehearse(waiting.shift());
    };
    setResults({});
    return Promise.all(Array.from({ length: AT_ONCE }, work));
  };
  const save = async (one) =>
    setWritten(await api.post(`${PATH}/saved`, { ticket: one.ticket, message: one.message, saved: !isSaved(one) }));
  return {
    tickets,
    isSaved,
    save,
    results,
    isStale: (result) => !same(result.playbook, playbook),
    busy: request.busy,
    run: () => request.run(runAll),
  };
}

export function Rehearsal({ rehearsals }) {
  const saving = useRequest();
  const row = (one) => {
    const result = rehearsals.results[one.ticket];
    return html`
      <li key=${one.ticket}>
        <div class="line">
          <a href=${ticketLink(one.ticket)}><bdi>${result?.question ?? one.subject ?? "The ticket that you came from"}</bdi></a>
          <button class="link-button" onClick=${() => saving.run(() => rehearsals.save(one))}>
            ${rehearsals.isSaved(one) ? "Stop rehearsing it" : "Save it for every rehearsal"}
          </button>
        </div>
        ${result?.running && html`<p class="line muted" role="status"><span class="spinner"></span>Rehearsing…</p>`}
        <${Alert} error=${result?.error} />
        ${result?.new && html`<${Comparison} result=${result} stale=${rehearsals.isStale(result)} />`}
      </li>
    `;
  };
  return html`
    <${Card} title="Rehearsal" kind="wide" about="The crew answers past tickets again, from their recorded tool results. It runs no action and tells nobody.">
      ${
        rehearsals.tickets.length
          ? html`
            <ul class="entries">${rehearsals.tickets.map(row)}</ul>
            <div class="buttons" aria-busy=${rehearsals.busy}><button class="button" onClick=${rehearsals.run}>Rehearse</button></div>
          `
          : none("Press “Teach the crew” on a ticket or in the report to rehearse it, and to save it for next time.")
      }
      <${Alert} error=${saving.error} />
    <//>
  `;
}

const Comparison = ({ result, stale }) => html`
  <div class="comparison">
    <${Result} title="Before" result=${result.old} />
    <${Result} title="Rehearsed" result=${result.new} />
  </div>
  <p class="why-not">
    It cost <${Dollars} cost=${result.cost} />.
    ${result.unrecorded.length > 0 && ` The ticket has no result for how it called ${result.unrecorded.join(" and ")}, so a real reply may differ.`}
    ${stale && " The playbook has changed since."}
  </p>
`;

const Result = ({ title, result: { kind, text, citations, actions, reason, detail } }) => html`
  <div role="group" aria-label=${title}>
    <h3>${title} <${Badge} name=${kind}>${kind === "reply" ? "A reply" : `To a person: ${REASONS[reason] ?? "no reply"}`}<//></h3>
    <div class="quote" dir="auto">
      <${Markdown} text=${text} />
      ${detail && html`<p class="plain muted">${text && "Left to a person: "}${detail}</p>`}
      ${citations.length > 0 && html`<${Sources} citations=${citations} />`}
      ${actions.map((summary) => html`<p class="why-not">Action: ${summary}</p>`)}
    </div>
  </div>
`;
