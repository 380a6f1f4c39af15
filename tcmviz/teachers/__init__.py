"""Learning functions (Ryabko, Vovk and Gammerman, §3): which labels are revealed, and when."""
