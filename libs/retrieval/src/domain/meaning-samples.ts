/**
 * Questions, each with a passage that answers it in other words. Embedding models differ widely in the similarity that
 * they give to related and to unrelated texts, and these show both for the model in use.
 */
export const MEANING_SAMPLES: readonly (readonly [question: string, passage: string])[] = [
  [
    'How do I get back into my account?',
    'Forgotten passwords. Choose "Reset" on the sign-in page, and we mail you a link that is valid for an hour.',
  ],
  [
    'Why are the leaves of my tomatoes turning yellow?',
    'Feeding vegetables. Plants that lack nitrogen lose their green colour, beginning with the oldest foliage.',
  ],
  [
    'When will my parcel arrive?',
    'Shipping. Orders leave the warehouse within a day, and delivery takes three to five working days.',
  ],
  [
    'Is it safe to take painkillers while expecting a baby?',
    'Medicines in pregnancy. Paracetamol is the usual choice; ibuprofen should be avoided in the last three months.',
  ],
  [
    'What brought down the Roman state in the west?',
    'Late antiquity. Invasions, civil wars and shrinking tax revenue ended imperial rule in Italy in the year 476.',
  ],
  [
    'My car does not start on cold mornings',
    'Winter driving. Frost weakens an old battery until it can no longer turn the engine over.',
  ],
  [
    'How can I stop my landlord from raising the rent?',
    'Rights of tenants. An increase needs two months of written notice, and may be challenged before the housing tribunal.',
  ],
  [
    'Why did my bread come out so dense?',
    'Baking with yeast. A loaf stays heavy when the dough has had too little time or warmth to rise.',
  ],
  [
    'What makes the sea rise and fall each day?',
    'Tides. The pull of the moon draws the oceans into two bulges, under which the earth turns.',
  ],
  [
    'How much should I put aside for old age?',
    'Pensions. Advisers suggest saving about fifteen percent of your income until you retire.',
  ],
  [
    'Why is this SQL statement so slow?',
    'Database indexes. Without one, a query has to read every row of the table to find those that match.',
  ],
  [
    'Can I bring my dog on the plane?',
    'Travelling with pets. Small animals may fly in the cabin, in a carrier that fits under the seat.',
  ],
  [
    'When is a striker too far forward?',
    'Offside. An attacker must not be nearer to the goal than the last defender when the ball is passed.',
  ],
  [
    'My guitar sounds wrong after a few days',
    'Tuning stringed instruments. New strings stretch and drop in pitch, so tighten the pegs before you play.',
  ],
  [
    'What do I do if the building is burning?',
    'Fire drill. When the alarm sounds, leave by the stairs and gather in the car park.',
  ],
  [
    'How do bees tell each other where food is?',
    'The waggle dance. A forager back in the hive shows the direction and distance of flowers by her movements.',
  ],
];
