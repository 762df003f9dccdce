import './api/no-eval.ts';
import './ui/base.css';
import './ui/controls.css';
import './ui/dialog.css';
import './ui/toasts.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './App.tsx';
import { queryClient } from './api/client.ts';
import { guardClicks } from './ui/click-guard.ts';

guardClicks();
createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
