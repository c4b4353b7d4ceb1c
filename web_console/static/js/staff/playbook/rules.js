// Guidance, withdrawn articles, and whether the crew answers or drafts.

import { sentence } from "../../format.js";
import { html, useSession, useState } from "../../ui/preact.js";
import { Alert } from "../../ui/states.js";
import { useAnswer } from "../answer.js";
import { Card, none } from "../card.js";
import { PATH } from "./draft.js";
import { Field, Form, Unpublished } from "./parts.js";

const MODES = { live: "Live", drafts: "Drafts" };

const Line = ({ text, label, published, onRemove }) => html`
  <li class="line">
    <span>${label && html`<span class="badge">${label}</span> `}<bdi>${text}</bdi></span>
    ${!published && html`<${Unpublished} />`}
    ${useSession().user.lead && onRemove && html`<button class="link-button" aria-label="Remove: ${text}" onClick=${onRemove}>Remove</button>`}
  </li>
`;

const without = (table, name) => Object.fromEntries(Object.entries(table).filter(([key]) => key !== name));

export function Guidance({ draft }) {
  const { shown, latest } = draft;
  const linesOf = (playbook, category) => (category ? playbook.category_guidance[category] : playbook.guidance) ?? [];
  const set = (category, lines) => {
    if (!category) return draft.change({ guidance: lines });
    const all = shown.category_guidance;
    draft.change({ category_guidance: lines.length ? { ...all, [category]: lines } : without(all, category) });
  };
  const add = ({ text, category }, form) => {
    if (text) set(category, [...new Set([...linesOf(shown, category), text])]);
    form.reset();
  };
  const rows = ["", ...Object.keys(shown.category_guidance)].flatMap((category) =>
    linesOf(shown, category).map((text, _, lines) => {
      const others = lines.filter((each) => each !== text);
      return html`<${Line} text=${text} label=${category && sentence(category)} published=${linesOf(latest, category).includes(text)} onRemove=${() => set(category, others)} />`;
    }),
  );
  return html`
    <${Card} title="Guidance" kind="wide" about="The crew follows it, and its reviewer enforces it. Up to 6,000 characters in all. The rules of crew.toml come first.">
      <ul class="entries">
        ${latest.deployed.policy.map((text) => html`<${Line} text=${text} label="crew.toml" published />`)}
        ${rows}
      </ul>
      ${
        useSession().user.lead &&
        html`<${Form} onValues=${add}>
          <${Field} label="New guidance" name="text" placeholder="Ask for a photo before offering a replacement." />
          <div class="buttons">
            <select class="chip" name="category" aria-label="Applies to">
              <option value="">All tickets</option>
              ${Object.keys(latest.deployed.category_modes).map((name) => html`<option value=${name}>${sentence(name)}</option>`)}
            </select>
            <button class="button">Add guidance</button>
          </div>
        <//>`
      }
    <//>
  `;
}

export function Withdrawn({ draft }) {
  const { withdrawn } = draft.shown;
  const [sought, setSought] = useState("");
  const { value, error, retry } = useAnswer(sought && `${PATH}/articles?q=${encodeURIComponent(sought)}`);
  const find = ({ words }) => (words === sought ? retry() : setSought(words));
  const offer = ({ id, title }) => html`
    <li class="line" key=${id}>
      <span><bdi>${title}</bdi> <bdi class="why-not">${id}</bdi></span>
      ${
        withdrawn.includes(id)
          ? html`<span class="badge">Withdrawn</span>`
          : html`<button class="link-button" aria-label="Withdraw: ${title}" onClick=${() => draft.change({ withdrawn: [...withdrawn, id] })}>Withdraw</button>`
      }
    </li>
  `;
  const row = (id) =>
    html`<${Line} text=${id} published=${draft.latest.withdrawn.includes(id)} onRemove=${() => draft.change({ withdrawn: withdrawn.filter((each) => each !== id) })} />`;
  return html`
    <${Card} title="Withdrawn articles" about="The crew neither reads nor cites them. Up to 100.">
      ${withdrawn.length ? html`<ul class="entries">${withdrawn.map(row)}</ul>` : none("There are none.")}
      ${
        useSession().user.lead &&
        html`<${Form} onValues=${find}>
          <div class="buttons" aria-busy=${Boolean(sought && !value && !error)}>
            <input class="chip" type="search" name="words" maxlength="200" required aria-label="An article's title or subject" placeholder="Title or subject" />
            <button class="button">Find articles</button>
          </div>
        <//>`
      }
      <${Alert} error=${error} />
      ${value && (value.articles.length ? html`<ul class="entries">${value.articles.map(offer)}</ul>` : none("None was found."))}
    <//>
  `;
}

export function Rollout({ draft }) {
  const { lead } = useSession().user;
  const { live_percent, category_modes: modes, deployed } = draft.shown;
  const overrides = (what) => html`<span class="badge warn">Overrides crew.toml: ${what}</span>`;
  const setShare = ({ target }) =>
    target.reportValidity() && draft.change({ live_percent: target.value === "" ? null : Number(target.value) });
  const row = ([name, own]) => {
    const choose = ({ target: { value } }) =>
      draft.change({ category_modes: value ? { ...modes, [name]: value } : without(modes, name) });
    const usual = own === "drafts" || (own && live_percent === null) ? `${MODES[own]}, by crew.toml` : "As the share";
    return html`
      <li class="line" key=${name}>
        <span>${sentence(name)}</span>
        ${own && own !== (modes[name] ?? (own === "live" && live_percent !== null ? "" : own)) && overrides(own)}
        <select class="chip" aria-label=${sentence(name)} disabled=${!lead} value=${modes[name] ?? ""} onChange=${choose}>
          <option value="">${usual}</option>
          ${Object.entries(MODES).map(([mode, words]) => html`<option value=${mode}>${words}</option>`)}
        </select>
      </li>
    `;
  };
  return html`
    <${Card} title="Who answers" about="Live, the crew replies by itself. Otherwise it drafts for staff. Leave the share empty for that of crew.toml.">
      <ul class="entries">
        <li class="line">
          <label for="live-share">Share of customers who are live</label>
          ${live_percent !== null && live_percent !== deployed.live_percent && overrides(`${deployed.live_percent}%`)}
          <input id="live-share" class="chip" type="number" min="0" max="100" disabled=${!lead} placeholder=${deployed.live_percent} value=${live_percent ?? ""} onInput=${setShare} />%
        </li>
        ${Object.entries(deployed.category_modes).map(row)}
      </ul>
    <//>
  `;
}
