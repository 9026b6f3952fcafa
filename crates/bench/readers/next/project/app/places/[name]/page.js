import Image from "next/image";
import places from "../../../places.json";
import More from "./more.js";

export const generateStaticParams = () => Object.keys(places).map((name) => ({ name }));

/** @param {{params: Promise<{name: string}>}} properties */
export default async function Place({ params }) {
  const { name } = await params;
  return (
    <>
      <h1>{name}</h1>
      <p>{places[name]}</p>
      <Image src={`/today/${name}.png`} alt="today" width={512} height={384} />
      <More name={name} />
    </>
  );
}
