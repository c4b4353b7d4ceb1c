// A message's files. A link to one lasts five minutes, so each is asked for at the moment that it is needed.

import { fileSize } from "../format.js";
import { Icon } from "../ui/icon.js";
import { html, useEffect, useRef, useState } from "../ui/preact.js";
import { Alert, useRequest } from "../ui/states.js";
import { say } from "../words.js";

/** `links(file)` resolves to its addresses. A message that is yet to be sent has none. */
export const Files = ({ files, links }) =>
  files?.length > 0 &&
  html`
    <ul class="files" aria-label=${say("files")}>
      ${files.map((file) => html`<li><${links && !file.refused ? Kept : Named} file=${file} links=${links} /></li>`)}
    </ul>
  `;

const Named = ({ file: { name, refused } }) => html`
  <div class="file">
    <${Icon} name=${refused ? "alert" : "clip"} /><bdi>${name}</bdi>
    ${refused && html`<p class="problem">${say("file_not_kept")} <span lang="en">${refused}</span></p>`}
  </div>
`;

function Kept({ file, links }) {
  const { name, size, image } = file;
  const request = useRequest();
  // In a window of its own, as a site's content security policy can forbid its frame to go to the bucket.
  const follow = (kind) => () => request.run(async () => open((await links(file))[kind], "_blank", "noreferrer"));
  return html`
    ${image && html`<${Thumbnail} file=${file} links=${links} onClick=${follow("image")} />`}
    <button class="file" title=${say("file_download")} onClick=${follow("download")}>
      <${Icon} name="download" /><bdi>${name}</bdi> <span class="muted">${fileSize(size)}</span>
    </button>
    <${Alert} error=${request.error} />
  `;
}

/** Its size is fixed, so that the transcript does not move as it loads. If it does not load, a press still opens it. */
function Thumbnail({ file, links, onClick }) {
  const [address, setAddress] = useState(null);
  const box = useRef();
  const fail = () => setAddress(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      links(file).then(({ image }) => setAddress(image), fail);
    });
    observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return html`
    <button ref=${box} class="thumbnail" aria-label=${say("file_view", { name: file.name })} onClick=${onClick}>
      ${address ? html`<img src=${address} alt="" onError=${fail} />` : html`<span>${say("image")}</span>`}
    </button>
  `;
}
