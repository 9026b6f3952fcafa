import Image from "next/image";

/** @param {{name: string}} properties */
export default function Formerly({ name }) {
  return <Image src={`/formerly/${name}.png`} alt="formerly" width={512} height={384} />;
}
