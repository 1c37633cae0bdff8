import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { RunList } from './list/run-list';
import { RunPage } from './run-page';

export default function RunRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<RunList />} />
      <Route path=":id" element={<RunPage />} />
      <Route path="*" element={<NoSuchPage />} />
    </Routes>
  );
}
