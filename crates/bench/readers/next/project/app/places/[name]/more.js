"use client";

import dynamic from "next/dynamic";
import { useState } from "react";

// A bundle of its own, which only the click loads.
const Formerly = dynamic(() => import("./formerly.js"));

/** @param {{name: string}} properties */
export default function More({ name }) {
  const [isOpen, setOpen] = useState(false);
  if (isOpen) return <Formerly name={name} />;
  return (
    <button type="button" onClick={() => setOpen(true)}>
      As it was
    </button>
  );
}
