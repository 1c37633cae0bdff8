/* global document, location, Option */
import { RUNLEDGER_URL } from './config.js';
import { beginSignIn, call, finishSignIn } from './sign-in.js';

const element = (id) => document.getElementById(id);
const form = element('ask');

/** Kept in memory only, so a reload signs out. */
let token;

const api = (path, body) =>
  call(RUNLEDGER_URL + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    body: JSON.stringify(body),
  });

/** EventSource cannot send a token, so the stream is read with fetch. */
async function ask(agent, content) {
  const response = await api('/v1/chat/completions', {
    model: agent,
    stream: true,
    messages: [{ role: 'user', content }],
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split('\n');
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith('data: '))) {
      if (line === 'data: [DONE]') return;
      const { choices, error } = JSON.parse(line.slice('data: '.length));
      if (error) throw new Error(error.message);
      element('answer').append(choices[0]?.delta.content ?? '');
    }
  }
  throw new Error('The answer broke off');
}

function showSignedIn(signedIn) {
  form.hidden = !signedIn;
  element('sign-in').hidden = signedIn;
}

async function showingFaults(action) {
  element('fault').textContent = '';
  try {
    await action();
  } catch (error) {
    element('fault').textContent = error.message;
    if (error.status === 401) showSignedIn(false);
  }
}

element('sign-in').onclick = () => showingFaults(beginSignIn);
element('sign-out').onclick = () => location.reload();
form.onsubmit = async (event) => {
  event.preventDefault();
  element('answer').textContent = '';
  form.send.disabled = true;
  await showingFaults(() => ask(form.agent.value, form.question.value));
  form.send.disabled = false;
};

await showingFaults(async () => {
  token = await finishSignIn();
  if (!token) return;
  const [me, agents] = await Promise.all(['/v1/me', '/v1/models'].map(async (path) => (await api(path)).json()));
  element('user').textContent = me.name;
  form.agent.append(...agents.data.map(({ id }) => new Option(id)));
  showSignedIn(true);
});
