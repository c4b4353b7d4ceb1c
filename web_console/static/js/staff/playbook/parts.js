// What the playbook's cards are made of.

import { html } from "../../ui/preact.js";

export const PARTS = {
  answers: "answers",
  withdrawn: "withdrawn articles",
  guidance: "guidance",
  category_guidance: "guidance",
  live_percent: "who answers",
  category_modes: "who answers",
  rollout: "who answers",
  notice: "incident notice",
  pause: "pause",
};
export const named = (parts) => [...new Set(parts.map((part) => PARTS[part]))].join(", ");

/** `onValues` gets the form's fields by name, trimmed, and then the form. */
export function Form({ onValues, children }) {
  const submit = (event) => {
    event.preventDefault();
    const form = event.target;
    onValues(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()])), form);
  };
  return html`<form class="playbook-form" onSubmit=${submit}>${children}</form>`;
}

/** It holds its own words, and `initial` is only what it starts with. */
export const Field = ({ label, name, initial = "", limit = 500, rows = 1, optional = false, placeholder }) => html`
  <label>
    <span>${label}</span>
    <textarea class="quote" dir="auto" name=${name} rows=${rows} maxlength=${limit} required=${!optional} placeholder=${placeholder} defaultValue=${initial}></textarea>
  </label>
`;

export const Unpublished = () => html`<span class="badge info">Unpublished</span>`;
