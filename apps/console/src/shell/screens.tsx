import type { ComponentType, ReactNode } from 'react';
import { Navigate, type RouteObject } from 'react-router';
import { putAgent } from '#contract/agents';
import { listAuditLog } from '#contract/execution';
import type { ConsoleSection } from '#kernel';
import { useMay } from '../api/session';
import { Loading } from '../ui/loaded';
import { NoSuchPage } from '../ui/no-such-page';
import { Crash } from './crash';
import { Frame } from './frame';

function Home(): ReactNode {
  const may = useMay();
  return <Navigate replace to={may(putAgent) ? '/agents' : may(listAuditLog) ? '/runs' : '/chat'} />;
}

/** Each section is loaded when it is first opened, and has the routes below its own path. */
const SECTIONS: Record<Exclude<ConsoleSection, 'sign-in'>, () => Promise<{ default: ComponentType }>> = {
  chat: () => import('../chat/routes'),
  tasks: () => import('../tasks/routes'),
  search: () => import('../search/routes'),
  agents: () => import('../agents/routes'),
  workflows: () => import('../workflows/routes'),
  runs: () => import('../runs/routes'),
  content: () => import('../content/routes'),
  admin: () => import('../admin/routes'),
  account: () => import('../account/routes'),
  operator: () => import('../operator/routes'),
};

// By the router and not by React, so that the first one loads while the session is read.
const sections = Object.entries(SECTIONS).map(([section, load]): RouteObject => ({
  path: `${section}/*`,
  HydrateFallback: Loading,
  lazy: { Component: async () => (await load()).default },
}));

export const SCREENS: RouteObject[] = [
  {
    element: <Frame />,
    children: [
      {
        errorElement: <Crash />,
        children: [
          { index: true, Component: Home },
          { path: 'sign-in/*', Component: Home },
          ...sections,
          { path: '*', Component: NoSuchPage },
        ],
      },
    ],
  },
];
