import Link from "next/link";
import places from "../places.json";

export const metadata = { title: "Valley" };

/** @param {{children: import("react").ReactNode}} properties */
export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav style={{ display: "flex", gap: 16 }}>
          <Link href="/">Valley</Link>
          {Object.keys(places).map((name) => (
            <Link key={name} href={`/places/${name}`}>
              {name}
            </Link>
          ))}
        </nav>
        <main>{children}</main>
      </body>
    </html>
  );
}
