import { z } from 'zod';

// This module must be imported before any schema is created. Otherwise zod tries to use `eval`, which the page's
// Content Security Policy reports as a violation.
z.config({ jitless: true });
