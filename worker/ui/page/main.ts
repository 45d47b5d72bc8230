import { NotSignedIn, session } from './api.ts';
import { clusterView } from './cluster.ts';
import { clustersView } from './clusters.ts';
import { button, el, fill, problem } from './dom.ts';
import { clusterLink, type View, whatIfLink } from './links.ts';
import { objectView } from './object.ts';
import { signInView } from './sign-in.ts';
import { whatIfView } from './what-if.ts';

const header = el('header');
const main = el('main');
let latest = 0;

function addressed(): { route: string[]; query: URLSearchParams } {
  const [path = '', query] = location.hash.slice('#/'.length).split('?');
  return { route: path.split('/').map(decodeURIComponent), query: new URLSearchParams(query) };
}

function viewOf(route: readonly string[], query: URLSearchParams): View | Promise<View> {
  const [, cluster, screen, group, kind, namespace, name] = route;
  const fieldManager = query.get('manager') ?? undefined;
  if (!cluster) return clustersView();
  if (screen === 'what-if') return whatIfView(cluster);
  if (!group || !kind || !namespace || !name) return clusterView(cluster, query);
  const ref = { group: group === 'core' ? '' : group, kind, namespace: namespace === '_' ? '' : namespace, name };
  return objectView(cluster, ref, fieldManager);
}

function showHeader(cluster?: string): void {
  const signOut = (): void => {
    session.close();
    void show();
  };
  const inCluster = cluster
    ? [el('a', { href: clusterLink(cluster) }, cluster), el('a', { href: whatIfLink(cluster) }, 'What if')]
    : [];
  const links = el('nav', { 'aria-label': 'Main' }, el('a', { href: '#/', class: 'brand' }, 'Fieldgate'), inCluster);
  fill(header, links, session.isOpen() && button('Sign out', signOut));
}

async function currentView(): Promise<View> {
  const signIn = (refusal?: Error): View => {
    session.close();
    showHeader();
    return signInView(() => void show(), refusal);
  };
  if (!session.isOpen()) return signIn();
  try {
    const { route, query } = addressed();
    showHeader(route[1]);
    return await viewOf(route, query);
  } catch (error) {
    return error instanceof NotSignedIn ? signIn(error) : { title: 'This cannot be shown', content: [problem(error)] };
  }
}

async function show(): Promise<void> {
  const turn = ++latest;
  fill(main, el('p', { role: 'status' }, 'Loading…'));
  const { title, content } = await currentView();
  // A slow answer must not replace the screen that the reader has moved on to.
  if (turn !== latest) return;
  const heading = el('h1', { tabindex: '-1' }, title);
  document.title = `${heading.textContent} · Fieldgate`;
  fill(main, heading, ...content);
  (main.querySelector<HTMLElement>('[autofocus]') ?? heading).focus();
}

document.body.append(header, main);
addEventListener('hashchange', () => void show());
void show();
