// The report's lists: gaps, replies that were rated down, and resolutions that were marked wrong.

import { count, counted } from "../format.js";
import { link, ticketLink } from "../route.js";
import { tabStorage } from "../storage.js";
import { directed } from "../ui/directed.js";
import { Icon } from "../ui/icon.js";
import { Link } from "../ui/markdown.js";
import { html, useRedraw, useSession } from "../ui/preact.js";
import { Card, none } from "./card.js";
import { TeachLink } from "./playbook/teach-link.js";

export function ToFix({ report: { gaps, rated_down, marked_wrong, ratings, lists_are_partial, deleted } }) {
  const partial = lists_are_partial ? " There were too many to read, so this is of the period's latest." : "";
  const list = (items, Item) =>
    items.length
      ? html`<ul class="entries to-fix">${items.map((item) => html`<${Item} ...${item} />`)}</ul>`
      : none(deleted ? "There are none among the tickets that are still kept." : "There were none.");
  return html`
    <${Card} title="Questions that no article answered" about="The commonest first. What staff wrote is often most of the missing answer.${partial}">
      ${list(gaps, Gap)}
    <//>
    <${Card} title="Articles behind replies rated down" about="They may be wrong, unclear, or found for the wrong question.${partial}">
      ${list(rated_down, Article)}
      ${ratings.down > 0 && html`<a class="link-button" href=${link("recent", { rated: "down" })}>All tickets that were rated down</a>`}
    <//>
    ${
      marked_wrong.length > 0 &&
      html`<${Card} title="Resolutions marked wrong" about="They do not count as resolved.${partial}" kind="wide">
        <ul class="examples">${marked_wrong.map((line) => html`<${Line} ...${line} />`)}</ul>
      <//>`
    }
  `;
}

/** It stays open through a visit to one of its tickets, and when a refresh moves it in the list. */
function Group({ names, title, badge, children }) {
  const saved = tabStorage(useSession().user.id, "report", "open");
  const redraw = useRedraw();
  const opened = saved.read() ?? [];
  const open = names.some((name) => opened.includes(name));
  const toggle = (event) => {
    event.preventDefault();
    saved.write(open ? opened.filter((name) => !names.includes(name)) : [...opened, names[0]]);
    redraw();
  };
  return html`
    <li>
      <details open=${open}>
        <summary onClick=${toggle}><${Icon} name="chevron" /><bdi>${title}</bdi>${badge}</summary>
        ${open && html`<ul class="examples">${children}</ul>`}
      </details>
    </li>
  `;
}

const Line = ({ ticket, number, text, children }) => html`
  <li>
    <a href=${ticketLink(ticket)} dir="auto">${directed(text || `Message ${number}`)}</a>
    ${children}
    <${TeachLink} ticket=${ticket} message=${number} />
  </li>
`;

function Gap({ question, count: tickets, examples }) {
  const example = ({ ticket, number, question, answer }) => html`
    <${Line} ticket=${ticket} number=${number} text=${question}>
      ${answer ? html`<p class="quote plain" dir="auto">${answer}</p>` : html`<p class="why-not">Staff have sent no reply on this ticket.</p>`}
    <//>
  `;
  const names = examples.map(({ ticket, number }) => `${ticket} ${number}`);
  const badge = html`<span class="badge">${counted(tickets, "ticket")}</span>`;
  return html`<${Group} names=${names} title=${question} badge=${badge}>${examples.map(example)}<//>`;
}

const Article = ({ id, title, url, count: times, replies }) => html`
  <${Group} names=${[`article ${id}`]} title=${title} badge=${html`<span class="badge bad">${count(times)} down</span>`}>
    ${url && html`<li><${Link} href=${url}>Open the article<//></li>`}
    ${replies.map((line) => html`<${Line} ...${line} />`)}
  <//>
`;
