"""How often people agree with each agent step, and the track records that its autonomy rests on."""
