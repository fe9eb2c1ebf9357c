-- Five regions. The scripts in this directory generate a schema similar to that of TPC-H.
--   wholestage -f examples/warehouse/region.sql --param scale=1 -o region.parquet
SELECT id AS r_regionkey,
       elt(int(id) + 1, 'AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'OCEANIA') AS r_name
FROM range(5)
