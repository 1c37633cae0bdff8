import { lazy, type ComponentType, type ReactNode } from 'react';
import { Navigate, type RouteObject } from 'react-router';
import { putAgent } from '#contract/agents';
import { listAuditLog } from '#contract/execution';
import type { ConsoleSection } from '#kernel';
import { useMay } from '../api/session';
import { NoSuchPage } from '../ui/no-such-page';
import { Crash } from './crash';
import { Frame } from './frame';

function Home(): ReactNode {
  const may = useMay();
  return <Navigate replace to={may(putAgent) ? '/agents' : may(listAuditLog) ? '/runs' : '/chat'} />;
}

/** Each section is loaded when it is first opened, and has the routes below its own path. */
const SECTIONS: Record<ConsoleSection, ComponentType> = {
  'sign-in': Home,
  chat: lazy(() => import('../chat/routes')),
  tasks: lazy(() => import('../tasks/routes')),
  search: lazy(() => import('../search/routes')),
  agents: lazy(() => import('../agents/routes')),
  workflows: lazy(() => import('../workflows/routes')),
  runs: lazy(() => import('../runs/routes')),
  content: lazy(() => import('../content/routes')),
  admin: lazy(() => import('../admin/routes')),
  account: lazy(() => import('../account/routes')),
  operator: lazy(() => import('../operator/routes')),
};

const sections = Object.entries(SECTIONS).map(([section, Component]) => ({ path: `${section}/*`, Component }));

export const SCREENS: RouteObject[] = [
  {
    element: <Frame />,
    children: [
      {
        errorElement: <Crash />,
        children: [{ index: true, Component: Home }, ...sections, { path: '*', Component: NoSuchPage }],
      },
    ],
  },
];
