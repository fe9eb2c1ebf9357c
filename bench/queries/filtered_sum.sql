SELECT sum(l_extendedprice * l_discount) AS discounts
FROM lineitem
WHERE l_shipmode = 'rail' AND l_quantity < 12 AND l_shipdate >= DATE '2020-06-01'
