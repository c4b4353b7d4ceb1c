// A card of the report or the playbook, and what one says when it is empty.

import { html } from "../ui/preact.js";

export const Card = ({ title, about, kind = "", children }) => html`
  <section class="card ${kind}" aria-label=${title}>
    <div><h2>${title}</h2>${about && html`<p class="why-not">${about}</p>`}</div>
    ${children}
  </section>
`;

export const none = (words) => html`<p class="muted">${words}</p>`;
