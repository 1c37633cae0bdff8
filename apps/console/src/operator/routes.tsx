import { lazy, type ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { ParkedMessages } from './parked-messages';
import { TenantPage } from './tenant';
import { Tenants } from './tenants';

const Usage = lazy(() => import('./usage'));

export default function OperatorRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<Navigate replace to="tenants" />} />
      <Route path="tenants" Component={Tenants} />
      <Route path="tenants/:code" Component={TenantPage} />
      <Route path="usage" element={<Usage />} />
      <Route path="parked-messages" Component={ParkedMessages} />
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
