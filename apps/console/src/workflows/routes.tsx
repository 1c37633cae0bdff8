import { lazy, type ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { WorkflowList } from './workflow-list';

const DesignerPage = lazy(() => import('./designer-page'));

export default function WorkflowRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<WorkflowList />} />
      <Route path=":code" element={<DesignerPage />} />
      <Route path="*" element={<NoSuchPage />} />
    </Routes>
  );
}
