import type { ReactNode } from 'react';
import { Route, Routes, useSearchParams } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { AgentList } from './agent-list';
import { AgentPage, NewAgentPage } from './agent-page';

export default function AgentRoutes(): ReactNode {
  const [search] = useSearchParams();
  return (
    <Routes>
      <Route index element={search.has('new') ? <NewAgentPage /> : <AgentList />} />
      <Route path=":code" element={<AgentPage />} />
      <Route path="*" element={<NoSuchPage />} />
    </Routes>
  );
}
