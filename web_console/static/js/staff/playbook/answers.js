// The lead's own answers, and the form that turns a ticket into one.

import { go, link, ticketLink } from "../../route.js";
import { Icon } from "../../ui/icon.js";
import { Markdown } from "../../ui/markdown.js";
import { html, useSession, useState } from "../../ui/preact.js";
import { Alert, Loading } from "../../ui/states.js";
import { useAnswer } from "../answer.js";
import { Card, none } from "../card.js";
import { has } from "./draft.js";
import { Field, Form, Unpublished } from "./parts.js";

const QUESTION_CHARS = 500;
const TEXT_CHARS = 4_000;
const asks = (question) => (answer) => answer.question.toLowerCase() === question.toLowerCase();

/** It takes the place of `edited`, and of any answer to the same question. */
function withAnswer(answers, { question, text }, edited) {
  const replaced = (each) => each === edited || asks(question)(each);
  const place = answers.findIndex(replaced);
  return answers.filter((each) => !replaced(each)).toSpliced(place < 0 ? answers.length : place, 0, { question, text });
}

const AnswerForm = ({ answer, verb, onValues, onCancel, children }) => html`
  <${Form} onValues=${onValues}>
    <${Field} label="Question" name="question" limit=${QUESTION_CHARS} initial=${answer?.question} />
    <${Field} label="Answer" name="text" limit=${TEXT_CHARS} rows="3" initial=${answer?.text} />
    <p class="caution"><${Icon} name="lock" />Remove names, order numbers and anything else personal. Any customer may see both, and erasure does not reach the playbook.</p>
    ${children}
    <div class="buttons">
      <button class="button primary">${verb}</button>
      <button type="button" class="button" onClick=${onCancel}>Cancel</button>
    </div>
  <//>
`;

export function Answers({ draft }) {
  const { lead } = useSession().user;
  const [editing, setEditing] = useState(); // The question, or "" for a new one.
  const { answers } = draft.shown;
  const form = (answer) => {
    const save = (values) => {
      draft.change({ answers: withAnswer(answers, values, answer) });
      setEditing();
    };
    return html`<${AnswerForm} answer=${answer} verb="Save the answer" onValues=${save} onCancel=${() => setEditing()} />`;
  };
  const row = (answer) => html`
    <li key=${answer.question + answer.text}>
      ${
        editing === answer.question
          ? form(answer)
          : html`<details>
            <summary><${Icon} name="chevron" /><bdi>${answer.question}</bdi>${!has(draft.latest.answers, answer) && html`<${Unpublished} />`}</summary>
            <div class="quote" dir="auto"><${Markdown} text=${answer.text} /></div>
            ${
              lead &&
              html`<p>
                <button class="link-button" onClick=${() => setEditing(answer.question)}>Edit</button>
                <button class="link-button" onClick=${() => draft.change({ answers: answers.filter((each) => each !== answer) })}>Remove</button>
              </p>`
            }
          </details>`
      }
    </li>
  `;
  return html`
    <${Card} title="Answers" kind="wide" about="Searched with the articles, and they win over them. Staff can insert one as a saved reply. Up to 200.">
      ${answers.length ? html`<ul class="entries">${answers.map(row)}</ul>` : none("There are none yet.")}
      ${lead && (editing === "" ? form() : html`<div><button class="button" onClick=${() => setEditing("")}><${Icon} name="plus" />Add an answer</button></div>`)}
    <//>
  `;
}

/** The question at or before a message, with what the crew and staff said to it. */
function lessonOf({ messages }, number = Infinity) {
  const asked = messages.findLast((each) => each.role === "customer" && each.number <= number) ?? messages[0];
  const later = messages.filter((each) => each.number > asked.number);
  const staff = later.filter(({ role }) => role === "staff");
  const next = later.find(({ role }) => role === "customer")?.number ?? Infinity;
  return {
    asked,
    byCrew: later.find((each) => each.role === "crew" && each.number < next),
    byStaff: staff.find((each) => each.number === number) ?? staff[0],
  };
}

export function Teach({ draft, ticket: id, message }) {
  const { value: ticket, error } = useAnswer(`/tickets/${encodeURIComponent(id)}`);
  if (!ticket) return error ? html`<div class="wide"><${Alert} error=${error} /></div>` : html`<${Loading} />`;
  const { asked, byCrew, byStaff } = lessonOf(ticket, Number(message) || undefined);
  const { answers, withdrawn } = draft.shown;
  const cited = byCrew?.citations ?? [];
  const taught = answers.find((answer) => cited.some(({ title }) => asks(title)(answer)));
  const articles = cited.filter(({ id }) => !id.startsWith("playbook-") && !withdrawn.includes(id));
  const onward = () => go(link("playbook", { rehearse: id, message: asked.number }));
  const add = (values) => {
    draft.change({ answers: withAnswer(answers, values) });
    onward();
  };
  const withdraw = (article) => draft.change({ withdrawn: [...withdrawn, article] });
  const answer = {
    question: taught?.question ?? [...asked.text].slice(0, QUESTION_CHARS).join(""),
    text: byStaff?.text ?? taught?.text,
  };
  return html`
    <${Card} title="Teach the crew" kind="wide teaching" about=${html`From <a href=${ticketLink(id)}><bdi>${ticket.subject}</bdi></a>. Put the question as any customer might ask it.`}>
      ${byCrew && html`<div><h3>The crew said</h3><div class="quote" dir="auto"><${Markdown} text=${byCrew.text} /></div></div>`}
      ${articles.map(({ id, title }) => html`<p key=${id}>It relied on <bdi>${title}</bdi>. <button class="link-button" onClick=${() => withdraw(id)}>Withdraw that article</button></p>`)}
      <${AnswerForm} answer=${answer} verb="Add the answer" onValues=${add} onCancel=${onward} />
    <//>
  `;
}
