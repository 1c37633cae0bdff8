import { lazy, type ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { AuditLog } from './audit-log/audit-log';
import { Settings } from './settings/settings';

/** Only it needs the charts' library. */
const Usage = lazy(() => import('./usage/usage'));

export default function AdminRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<Navigate replace to="settings" />} />
      <Route path="usage" element={<Usage />} />
      <Route path="audit-log" Component={AuditLog} />
      <Route path="settings" Component={Settings} />
      <Route path="settings/:tab/*" Component={Settings} />
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
