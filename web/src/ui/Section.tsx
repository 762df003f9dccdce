import { type ReactNode, useId } from 'react';

interface SectionProps {
  title: string;
  description?: ReactNode;
  /** Rendered next to the title. */
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, description, action, children }: SectionProps): ReactNode {
  const id = useId();
  return (
    <section className="card padded stack" aria-labelledby={id}>
      <div className="cluster spread">
        <div className="section-title">
          <h2 id={id}>{title}</h2>
          {description && <p className="quiet">{description}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}
