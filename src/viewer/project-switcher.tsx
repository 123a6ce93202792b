import { useEffect, useState } from 'preact/hooks';
import { PROJECT_IN_PATH, urlOfProject } from '../pages/project.js';
import { href, route } from './data/route.js';
import { session } from './data/session.js';
import { ProjectsDocument } from './generated/graphql.js';

/** Names the project on screen, and leads to the others that the caller may read. With only the default one it is empty. */
export function ProjectSwitcher() {
  const [projects, setProjects] = useState<readonly string[]>([]);
  // `access` is asked anew at each connection, which is also when the list may have changed.
  useEffect(() => {
    session.client.query(ProjectsDocument).then(
      (answer) => setProjects(answer.projects),
      () => {},
    );
  }, [session.access]);
  // At the server's own path, a key leads to its project.
  const current = PROJECT_IN_PATH ?? (projects.length === 1 ? projects[0] : 'default');
  useEffect(() => {
    document.title = current === 'default' ? 'Eventail' : `${current} · Eventail`;
  }, [current]);
  if (projects.length < 2) return current === 'default' ? null : <span class="project">{current}</span>;
  return (
    <select
      class="project"
      aria-label="Project"
      value={current}
      onChange={({ currentTarget: select }) => {
        // Filters and ids belong to one project, so only the page is kept.
        location.assign(urlOfProject(select.value) + href(route.page));
        // Back may show this page again just as it was left.
        select.value = current as string;
      }}
    >
      {projects.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
