// graphql-js reads this as it loads, and otherwise makes slow checks that only help its developers.
process.env.NODE_ENV ??= 'production';
