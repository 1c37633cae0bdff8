import '@fontsource-variable/inter/wght.css';
import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './app.css';
import { MantineProvider } from '@mantine/core';
import { ModalsProvider } from '@mantine/modals';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { LucideProvider } from 'lucide-react';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter } from 'react-router';
import { RouterProvider } from 'react-router/dom';
import { queries } from '../api/hooks';
import { nonce } from '../ui/nonce';
import { Crash } from './crash';
import { Gate } from './gate';
import { SCREENS } from './screens';
import { theme, variables } from './theme';

const root = (
  <ModalsProvider>
    <Gate />
  </ModalsProvider>
);
const router = createBrowserRouter([{ element: root, errorElement: <Crash />, children: SCREENS }], {
  basename: new URL(document.baseURI).pathname.replace(/(.)\/$/, '$1'),
});

createRoot(document.getElementById('root') ?? document.body).render(
  <MantineProvider theme={theme} cssVariablesResolver={variables} defaultColorScheme="auto" getStyleNonce={() => nonce}>
    <LucideProvider size={16} strokeWidth={1.9}>
      <QueryClientProvider client={queries}>
        <Notifications position="bottom-left" containerWidth={360} />
        <RouterProvider router={router} />
      </QueryClientProvider>
    </LucideProvider>
  </MantineProvider>,
);
