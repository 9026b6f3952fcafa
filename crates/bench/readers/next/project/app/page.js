export default function Home() {
  return <h1>Places in the valley</h1>;
}
